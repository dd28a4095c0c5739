# Compiler built-ins that Python has no spelling for.
cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    #define __builtin_prefetch(address) ((void)(address))
    static __inline int __builtin_ctzll(unsigned __int64 x) { unsigned long n; _BitScanForward64(&n, x); return n; }
    #endif
    """
    void prefetch "__builtin_prefetch"(const void *address) noexcept nogil
    int trailing_zeros "__builtin_ctzll"(unsigned long long nonzero) noexcept nogil
    bint likely(bint condition) noexcept nogil
    bint unlikely(bint condition) noexcept nogil

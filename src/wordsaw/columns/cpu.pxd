# What Python has no spelling for: compiler built-ins, and operations on a vector of 16 bytes.
# Each is spelled for SSE2, for NEON and in plain C. A number in a name is the width of an item in bits.
cdef extern from *:
    """
    #include <stdint.h>
    #include <string.h>
    #if !defined(WORDSAW_PLAIN_C) && (defined(__x86_64__) || defined(_M_X64))
    #include <emmintrin.h>
    typedef __m128i ws_vector;
    #define WS_SPELLING "SSE2"
    #define ws_load(from) _mm_loadu_si128((const __m128i *)(from))
    #define ws_store(to, a) _mm_storeu_si128((__m128i *)(to), a)
    #define ws_repeat8(x) _mm_set1_epi8((char)(x))
    #define ws_repeat16(x) _mm_set1_epi16((short)(x))
    #define ws_repeat32(x) _mm_set1_epi32((int)(x))
    #define ws_four32 _mm_setr_epi32
    #define ws_both _mm_and_si128
    #define ws_either _mm_or_si128
    #define ws_differing _mm_xor_si128
    #define ws_without(a, b) _mm_andnot_si128(b, a)
    #define ws_add8 _mm_add_epi8
    #define ws_add32 _mm_add_epi32
    #define ws_excess8 _mm_subs_epu8
    #define ws_min8 _mm_min_epu8
    #define ws_max8 _mm_max_epu8
    #define ws_min32(a, b) _mm_castps_si128(_mm_min_ps(_mm_castsi128_ps(a), _mm_castsi128_ps(b)))
    #define ws_equal8 _mm_cmpeq_epi8
    #define ws_equal16 _mm_cmpeq_epi16
    #define ws_equal32 _mm_cmpeq_epi32
    #define ws_greater8 _mm_cmpgt_epi8
    #define ws_greater32 _mm_cmpgt_epi32
    #define ws_shift_left16 _mm_slli_epi16
    #define ws_shift_right16 _mm_srli_epi16
    #define ws_shift_left32 _mm_slli_epi32
    #define ws_shift_right32 _mm_srli_epi32
    #define ws_zip_low8 _mm_unpacklo_epi8
    #define ws_zip_high8 _mm_unpackhi_epi8
    #define ws_zip_low16 _mm_unpacklo_epi16
    #define ws_zip_high16 _mm_unpackhi_epi16
    #define ws_narrow16 _mm_packus_epi16
    #define ws_narrow32 _mm_packs_epi32
    #define ws_rotate32(a) _mm_shuffle_epi32(a, 0x39)
    #define ws_swap_halves(a) _mm_shuffle_epi32(a, 0x4E)
    #define ws_low_half(a) ((uint64_t)_mm_cvtsi128_si64(a))
    #define ws_top_bits(a) ((unsigned)_mm_movemask_epi8(a))

    #elif !defined(WORDSAW_PLAIN_C) && (defined(__aarch64__) || defined(_M_ARM64))
    #include <arm_neon.h>
    typedef uint8x16_t ws_vector;
    #define WS_SPELLING "NEON"
    #define WS_AS(type, a) vreinterpretq_##type##_u8(a)
    #define WS_ON(type, operation, a, b) vreinterpretq_u8_##type(operation##_##type(WS_AS(type, a), WS_AS(type, b)))
    #define ws_load(from) vld1q_u8((const uint8_t *)(from))
    #define ws_store(to, a) vst1q_u8((uint8_t *)(to), a)
    #define ws_repeat8 vdupq_n_u8
    #define ws_repeat16(x) vreinterpretq_u8_u16(vdupq_n_u16(x))
    #define ws_repeat32(x) vreinterpretq_u8_u32(vdupq_n_u32(x))
    static inline ws_vector ws_four32(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
        return vreinterpretq_u8_u32(vsetq_lane_u32(d, vsetq_lane_u32(c, vsetq_lane_u32(b, vdupq_n_u32(a), 1), 2), 3)); }
    #define ws_both vandq_u8
    #define ws_either vorrq_u8
    #define ws_differing veorq_u8
    #define ws_without vbicq_u8
    #define ws_add8 vaddq_u8
    #define ws_add32(a, b) WS_ON(u32, vaddq, a, b)
    #define ws_excess8 vqsubq_u8
    #define ws_min8 vminq_u8
    #define ws_max8 vmaxq_u8
    #define ws_min32(a, b) WS_ON(u32, vminq, a, b)
    #define ws_equal8 vceqq_u8
    #define ws_equal16(a, b) WS_ON(u16, vceqq, a, b)
    #define ws_equal32(a, b) WS_ON(u32, vceqq, a, b)
    #define ws_greater8(a, b) vcgtq_s8(WS_AS(s8, a), WS_AS(s8, b))
    #define ws_greater32(a, b) vreinterpretq_u8_u32(vcgtq_s32(WS_AS(s32, a), WS_AS(s32, b)))
    #define ws_shift_left16(a, n) vreinterpretq_u8_u16(vshlq_u16(WS_AS(u16, a), vdupq_n_s16(n)))
    #define ws_shift_right16(a, n) ws_shift_left16(a, -(n))
    #define ws_shift_left32(a, n) vreinterpretq_u8_u32(vshlq_u32(WS_AS(u32, a), vdupq_n_s32(n)))
    #define ws_shift_right32(a, n) ws_shift_left32(a, -(n))
    #define ws_zip_low8 vzip1q_u8
    #define ws_zip_high8 vzip2q_u8
    #define ws_zip_low16(a, b) WS_ON(u16, vzip1q, a, b)
    #define ws_zip_high16(a, b) WS_ON(u16, vzip2q, a, b)
    #define ws_narrow16(a, b) vqmovun_high_s16(vqmovun_s16(WS_AS(s16, a)), WS_AS(s16, b))
    #define ws_narrow32(a, b) vreinterpretq_u8_s16(vqmovn_high_s32(vqmovn_s32(WS_AS(s32, a)), WS_AS(s32, b)))
    static inline ws_vector ws_rotate32(ws_vector a) { return vextq_u8(a, a, 4); }
    static inline ws_vector ws_swap_halves(ws_vector a) { return vextq_u8(a, a, 8); }
    #define ws_low_half(a) vgetq_lane_u64(WS_AS(u64, a), 0)
    static inline unsigned ws_top_bits(ws_vector a) {
        ws_vector bits = vandq_u8(vcltzq_s8(WS_AS(s8, a)), vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)));
        return vaddvq_u16(WS_AS(u16, vzip1q_u8(bits, ws_swap_halves(bits)))); }

    #else
    typedef union { uint8_t u8[16]; int8_t s8[16]; uint16_t u16[8]; int16_t s16[8];
                    uint32_t u32[4]; int32_t s32[4]; uint64_t u64[2]; } ws_vector;
    #define WS_SPELLING "plain C"
    #define WS_EACH(name, parameters, type, item) static inline ws_vector ws_##name parameters { \\
        ws_vector r; for (size_t i = 0; i < 16 / sizeof r.type[0]; i++) r.type[i] = (item); return r; }
    #define WS_PAIR (ws_vector a, ws_vector b)
    #define WS_CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))
    static inline ws_vector ws_load(const void *from) { ws_vector r; memcpy(&r, from, 16); return r; }
    static inline void ws_store(void *to, ws_vector a) { memcpy(to, &a, 16); }
    WS_EACH(repeat8, (uint8_t x), u8, x)
    WS_EACH(repeat16, (uint16_t x), u16, x)
    WS_EACH(repeat32, (uint32_t x), u32, x)
    WS_EACH(four32, (uint32_t a, uint32_t b, uint32_t c, uint32_t d), u32, i < 2 ? (i ? b : a) : i < 3 ? c : d)
    WS_EACH(both, WS_PAIR, u64, a.u64[i] & b.u64[i])
    WS_EACH(either, WS_PAIR, u64, a.u64[i] | b.u64[i])
    WS_EACH(differing, WS_PAIR, u64, a.u64[i] ^ b.u64[i])
    WS_EACH(without, WS_PAIR, u64, a.u64[i] & ~b.u64[i])
    WS_EACH(add8, WS_PAIR, u8, a.u8[i] + b.u8[i])
    WS_EACH(add32, WS_PAIR, u32, a.u32[i] + b.u32[i])
    WS_EACH(excess8, WS_PAIR, u8, a.u8[i] > b.u8[i] ? a.u8[i] - b.u8[i] : 0)
    WS_EACH(min8, WS_PAIR, u8, a.u8[i] < b.u8[i] ? a.u8[i] : b.u8[i])
    WS_EACH(max8, WS_PAIR, u8, a.u8[i] > b.u8[i] ? a.u8[i] : b.u8[i])
    WS_EACH(min32, WS_PAIR, u32, a.u32[i] < b.u32[i] ? a.u32[i] : b.u32[i])
    WS_EACH(equal8, WS_PAIR, s8, -(a.u8[i] == b.u8[i]))
    WS_EACH(equal16, WS_PAIR, s16, -(a.u16[i] == b.u16[i]))
    WS_EACH(equal32, WS_PAIR, s32, -(a.u32[i] == b.u32[i]))
    WS_EACH(greater8, WS_PAIR, s8, -(a.s8[i] > b.s8[i]))
    WS_EACH(greater32, WS_PAIR, s32, -(a.s32[i] > b.s32[i]))
    WS_EACH(shift_left16, (ws_vector a, int n), u16, a.u16[i] << n)
    WS_EACH(shift_right16, (ws_vector a, int n), u16, a.u16[i] >> n)
    WS_EACH(shift_left32, (ws_vector a, int n), u32, a.u32[i] << n)
    WS_EACH(shift_right32, (ws_vector a, int n), u32, a.u32[i] >> n)
    WS_EACH(zip_low8, WS_PAIR, u16, a.u8[i] | b.u8[i] << 8)
    WS_EACH(zip_high8, WS_PAIR, u16, a.u8[8 + i] | b.u8[8 + i] << 8)
    WS_EACH(zip_low16, WS_PAIR, u32, a.u16[i] | (uint32_t)b.u16[i] << 16)
    WS_EACH(zip_high16, WS_PAIR, u32, a.u16[4 + i] | (uint32_t)b.u16[4 + i] << 16)
    WS_EACH(narrow16, WS_PAIR, u8, WS_CLAMP(i < 8 ? a.s16[i % 8] : b.s16[i % 8], 0, 255))
    WS_EACH(narrow32, WS_PAIR, s16, WS_CLAMP(i < 4 ? a.s32[i % 4] : b.s32[i % 4], -32768, 32767))
    WS_EACH(rotate32, (ws_vector a), u32, a.u32[(i + 1) % 4])
    WS_EACH(swap_halves, (ws_vector a), u64, a.u64[1 - i])
    static inline uint64_t ws_low_half(ws_vector a) { return a.u64[0]; }
    static inline unsigned ws_top_bits(ws_vector a) {
        unsigned bits = 0; for (int i = 0; i < 16; i++) bits |= (unsigned)(a.u8[i] >> 7) << i; return bits; }
    #endif

    #ifdef _MSC_VER
    #include <intrin.h>
    #ifdef _M_ARM64
    #define __builtin_prefetch(address) __prefetch(address)
    #else
    #define __builtin_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
    #endif
    static __inline int __builtin_ctzll(uint64_t x) { unsigned long n; _BitScanForward64(&n, x); return n; }
    #endif
    """
    void prefetch "__builtin_prefetch"(const void *address) noexcept nogil
    int trailing_zeros "__builtin_ctzll"(unsigned long long nonzero) noexcept nogil
    bint likely(bint condition) noexcept nogil
    bint unlikely(bint condition) noexcept nogil

    const char *SPELLING "WS_SPELLING"
    ctypedef struct Vector "ws_vector":
        pass

cdef extern from * nogil:
    # At any alignment.
    Vector load "ws_load"(const void *source) noexcept
    void store "ws_store"(void *target, Vector a) noexcept
    Vector repeat8 "ws_repeat8"(unsigned char item) noexcept
    Vector repeat16 "ws_repeat16"(unsigned short item) noexcept
    Vector repeat32 "ws_repeat32"(unsigned int item) noexcept
    Vector four32 "ws_four32"(unsigned int first, unsigned int second, unsigned int third, unsigned int fourth) noexcept

    # a & b, a | b, a ^ b and a & ~b.
    Vector both "ws_both"(Vector a, Vector b) noexcept
    Vector either "ws_either"(Vector a, Vector b) noexcept
    Vector differing "ws_differing"(Vector a, Vector b) noexcept
    Vector without "ws_without"(Vector a, Vector b) noexcept

    # Unsigned. Sums wrap round, and `excess8` is a - b or else 0.
    Vector add8 "ws_add8"(Vector a, Vector b) noexcept
    Vector add32 "ws_add32"(Vector a, Vector b) noexcept
    Vector excess8 "ws_excess8"(Vector a, Vector b) noexcept
    Vector min8 "ws_min8"(Vector a, Vector b) noexcept
    Vector max8 "ws_max8"(Vector a, Vector b) noexcept
    # Only for items from 0x00800000 to 0x7F000000, which SSE2 can compare as floats.
    Vector min32 "ws_min32"(Vector a, Vector b) noexcept
    Vector shift_left16 "ws_shift_left16"(Vector a, int bits) noexcept
    Vector shift_right16 "ws_shift_right16"(Vector a, int bits) noexcept
    Vector shift_left32 "ws_shift_left32"(Vector a, int bits) noexcept
    Vector shift_right32 "ws_shift_right32"(Vector a, int bits) noexcept

    # An item of all ones where it holds, and of zeros elsewhere. `greater` is signed.
    Vector equal8 "ws_equal8"(Vector a, Vector b) noexcept
    Vector equal16 "ws_equal16"(Vector a, Vector b) noexcept
    Vector equal32 "ws_equal32"(Vector a, Vector b) noexcept
    Vector greater8 "ws_greater8"(Vector a, Vector b) noexcept
    Vector greater32 "ws_greater32"(Vector a, Vector b) noexcept

    # Items of one half of `a` and of `b` in turn. With zeros for `b`, this widens `a`.
    Vector zip_low8 "ws_zip_low8"(Vector a, Vector b) noexcept
    Vector zip_high8 "ws_zip_high8"(Vector a, Vector b) noexcept
    Vector zip_low16 "ws_zip_low16"(Vector a, Vector b) noexcept
    Vector zip_high16 "ws_zip_high16"(Vector a, Vector b) noexcept
    # The signed items of `a`, then of `b`, at half the width: clamped to 0..255, or to -32768..32767.
    Vector narrow16 "ws_narrow16"(Vector a, Vector b) noexcept
    Vector narrow32 "ws_narrow32"(Vector a, Vector b) noexcept
    # The items in the order 1, 2, 3, 0; and in the order 2, 3, 0, 1.
    Vector rotate32 "ws_rotate32"(Vector a) noexcept
    Vector swap_halves "ws_swap_halves"(Vector a) noexcept

    unsigned long long low_half "ws_low_half"(Vector a) noexcept
    # Bit `i` is the top bit of byte `i`.
    unsigned int top_bits "ws_top_bits"(Vector a) noexcept

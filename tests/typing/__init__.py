"""What a user's type checker sees. mypy reads these files, and nothing runs them.

`assert_type` holds the type of a documented call. `# type: ignore[code]` holds that a wrong call is an error,
since strict mypy reports such a comment where there is no error to ignore.
"""

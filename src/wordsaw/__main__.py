"""`python -m wordsaw` is the `wordsaw` command."""

from wordsaw.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())

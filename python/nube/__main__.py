"""`python -m nube`, which is the `nube` command."""

from ._cli import main

if __name__ == "__main__":
    raise SystemExit(main())

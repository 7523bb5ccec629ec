"""Starts the server: on stdio, or with --http on Streamable HTTP."""

import gc


def main() -> None:
    # Importing the SDK makes many objects and little garbage, so collecting only slows the start.
    gc.disable()
    from .mcp_support.main import run

    gc.freeze()
    gc.enable()
    run()


if __name__ == "__main__":
    main()

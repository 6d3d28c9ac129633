"""Defines the `clinreview` command, the equivalent of Django's `manage.py`."""

import gc
import os
import sys


def main() -> None:
    gc.set_threshold(1_000_000)  # imports create almost no garbage; `ClinreviewCommand` lowers this after them
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin, and take the other workers' cores
    from django.core.management import CommandError, execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clinreview.settings")
    try:
        if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
            sys.stdout.write(_format_usage())
        elif sys.argv[1:] in (["version"], ["--version"]):
            from importlib.metadata import version

            sys.stdout.write(f"clinreview {version('clinreview')}\n")
        else:
            execute_from_command_line(["clinreview", *sys.argv[1:]])
    except CommandError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        gc.freeze()  # the collections at exit would otherwise traverse every module and cache


def _format_usage() -> str:
    """Return the help text, which lists clinreview's commands but not those of Django and other libraries."""
    import django
    from django.core.management import get_commands, load_command_class

    django.setup()
    lines = [
        f"  {name:<12}{load_command_class(app, name).help}"
        for name, app in sorted(get_commands().items())
        if app.startswith(("annotations.", "clinreview."))
    ]
    footer = "`clinreview COMMAND --help` lists its options. To look around, start with `clinreview demo`."
    return "\n".join(["usage: clinreview COMMAND [options]", "", *lines, "", footer, ""])

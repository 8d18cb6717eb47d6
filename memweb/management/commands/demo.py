import os
import shutil
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NoReturn

from django.db import connection

from memories.models import Memory
from memweb import config
from memweb.cli import services
from memweb.database import address, embedded

# Set, to the demo's home, only in the process that serves it.
IN_DEMO = "MEMWEB_DEMO_HOME"
CARRIED_OVER = (
    "MEMWEB_EMBED",
    "MEMWEB_EMBED_MODEL",
    "MEMWEB_JUDGE",
    "MEMWEB_JUDGE_MODEL",
    "RECONCILE_ENABLED",
)


class Command(services.ServiceCommand):
    help = "Serve a separate store of sample memories. Your own store and keys are not used."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        services.add_serve_arguments(parser)

    def run(self, options: Namespace) -> None:
        from memweb.background import lifetime, listening

        if os.environ.get(IN_DEMO) != str(config.home()):
            _start_again_in_demo_home(options)
        with listening.listen(options.host, options.port) as listener:
            if _unfinished_mark().exists() and not lifetime.registered_processes():
                embedded.stop()
                shutil.rmtree(address.data_folder(), ignore_errors=True)
            with services.service("demo", options):
                try:
                    _fill_if_empty()
                    services.serve(listener, options)
                finally:
                    connection.close()
                    if len(lifetime.registered_processes()) <= 1:
                        embedded.stop()


def _unfinished_mark() -> Path:
    """Left behind by a first use that was interrupted, so that the next one starts afresh."""
    return config.home() / "filling"


def _fill_if_empty() -> None:
    if not Memory.objects.exists():
        from memweb.demo import fill_demo_store

        print("Filling the demo store. The first time, this downloads the models.", file=sys.stderr)
        _unfinished_mark().touch()
        fill_demo_store()
        _unfinished_mark().unlink()


def _start_again_in_demo_home(options: Namespace) -> NoReturn:
    """Settings are read once, at start-up, so other settings need another start."""
    from memweb.background.supervisor import MEMWEB

    home = str(config.make_home() / "demo-store")
    chosen = {
        each.name: config.text(each.name) if each.name in CARRIED_OVER else "" for each in config.SETTINGS
    }
    flags = [f"--port={options.port}", f"--host={options.host}", "--json" if options.json else "--text"]
    flags += ["--no-browser"] * options.no_browser
    os.execve(
        MEMWEB[0], [*MEMWEB, "demo", *flags], os.environ | chosen | {"MEMWEB_HOME": home, IN_DEMO: home}
    )

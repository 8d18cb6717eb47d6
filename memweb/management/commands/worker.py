from argparse import Namespace

from memweb.cli import services


class Command(services.ServiceCommand):
    help = "Run a worker alone. It indexes, judges new memories and carries out queued runs."

    def run(self, options: Namespace) -> None:
        with services.service("worker", options):
            from memweb.background.worker import work

            work(services.announcer("worker", options))

from argparse import Namespace

from memweb.cli import services


class Command(services.ServiceCommand):
    help = "Run beat alone. Its ticks make a worker start the automatic runs."

    def run(self, options: Namespace) -> None:
        with services.service("beat", options):
            from memweb.background.beat import beat

            beat(services.announcer("beat", options))

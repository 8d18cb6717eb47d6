import socket
from argparse import SUPPRESS, ArgumentParser, Namespace

from django.conf import settings

from memweb.cli import services


class Command(services.ServiceCommand):
    help = "Run the web server, the worker and beat, and print a sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        services.add_serve_arguments(parser)
        parser.add_argument("--descriptor", type=int, help=SUPPRESS)

    def run(self, options: Namespace) -> None:
        from memweb.background import listening

        if options.descriptor is None:
            with listening.listen(options.host, options.port) as listener, services.service("serve", options):
                services.serve(listener, options)
            return
        from memweb.background import web

        inherited = socket.socket(fileno=options.descriptor)
        settings.ALLOWED_HOSTS += listening.own_names(options.host, inherited)
        with services.service("web", options):
            web.serve_on(inherited.detach())

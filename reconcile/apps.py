from django.apps import AppConfig


class ReconcileConfig(AppConfig):
    name = "reconcile"

    def ready(self) -> None:
        from reconcile import receivers  # noqa: F401

"""Django's PostgreSQL backend, which here starts the embedded server if it is not up."""

from typing import Any

from django.db.backends.postgresql import base
from psycopg import OperationalError
from psycopg.types.datetime import TimestamptzLoader

from memories.errors import DatabaseUnavailable
from memweb.database import address

# Short queries gain nothing from JIT. The rest let the server notice a dead client, which frees its locks.
_SESSION = {
    "jit": "off",
    "work_mem": "32MB",
    "random_page_cost": "1.1",
    "client_connection_check_interval": "500",
    "tcp_keepalives_idle": "5",
    "tcp_keepalives_interval": "2",
    "tcp_keepalives_count": "3",
}


class DatabaseWrapper(base.DatabaseWrapper):
    def init_connection_state(self) -> None:
        """Set after connecting, since a pooler refuses start-up options. Those in the user's URL stay."""
        super().init_connection_state()
        chosen = self.settings_dict["OPTIONS"].get("options", "")
        settings = [f"SET {name} = '{value}'" for name, value in _SESSION.items() if f"{name}=" not in chosen]
        self.connection.execute(";".join(settings))

    def create_cursor(self, name: str | None = None) -> Any:
        """Sessions are in UTC, so psycopg's compiled reader of times gives what Django's slower one does."""
        cursor = super().create_cursor(name)
        cursor.adapters.register_loader("timestamptz", TimestamptzLoader)
        return cursor

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if not address.is_embedded():
            try:
                return super().get_new_connection(conn_params)
            except OperationalError as error:
                message = f"Cannot reach the database: {' '.join(str(error).split())}"
                raise DatabaseUnavailable(message, ["Check MEMWEB_DATABASE_URL."]) from None
        from memweb.database import embedded

        return embedded.connect(lambda: super(DatabaseWrapper, self).get_new_connection(conn_params))

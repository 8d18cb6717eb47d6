"""Django's PostgreSQL backend, which here starts the embedded server if it is not up."""

import select
from typing import Any

from django.db.backends.postgresql import base
from psycopg import OperationalError, adapters, pq

from memories.errors import DatabaseUnavailable
from memweb.database import address

_COMPILED_LOADER = adapters.get_loader(adapters.types["timestamptz"].oid, pq.Format.TEXT)


class DatabaseWrapper(base.DatabaseWrapper):
    def create_cursor(self, name: str | None = None) -> Any:
        cursor = super().create_cursor(name)
        # Django's own runs in Python, to put into UTC what the session already gives in UTC.
        cursor.adapters.register_loader("timestamptz", _COMPILED_LOADER)
        return cursor

    def is_usable(self) -> bool:
        """Asked before every request. A local server that has gone leaves the socket readable."""
        session = self.connection
        if session and address.is_embedded() and session.info.transaction_status == pq.TransactionStatus.IDLE:
            socket = select.poll()
            socket.register(session, select.POLLIN)
            if not socket.poll(0):
                return True
        return super().is_usable()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if not address.is_embedded():
            try:
                return super().get_new_connection(conn_params)
            except OperationalError as error:
                message = f"Cannot reach the database: {' '.join(str(error).split())}"
                raise DatabaseUnavailable(message, ["Check MEMWEB_DATABASE_URL."]) from None
        from memweb.database import embedded

        return embedded.connect(lambda: super(DatabaseWrapper, self).get_new_connection(conn_params))

"""The last id that each table gave out.

No id may be used twice: links in sent notices, trees and the archive outlive the rows that they name.
"""

from collections import Counter

from django.core.management import call_command
from django.db import connections, transaction


def read(database: str) -> Counter[str]:
    connection = connections[database]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT table_name, pg_sequence_last_value(pg_get_serial_sequence(table_name, column_name)) "
                "FROM information_schema.columns WHERE is_identity = 'YES' AND table_schema = current_schema"
            )
        elif connection.introspection.table_names():
            cursor.execute("SELECT name, seq FROM sqlite_sequence")
        else:
            return Counter()
        return Counter({table: last or 0 for table, last in cursor.fetchall()})


def raise_to(database: str, counters: Counter[str]) -> None:
    connection = connections[database]
    with transaction.atomic(database), connection.cursor() as cursor:
        for table in (counters - read(database)).keys() & connection.introspection.table_names():
            if connection.vendor == "postgresql":
                cursor.execute(
                    "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, counters[table]]
                )
            else:
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, counters[table]])


def migrate(database: str = "default") -> None:
    """On SQLite a migration may rebuild a table, which sets its counter back to the highest id left."""
    before = read(database)
    call_command("migrate", database=database, verbosity=0, skip_checks=True)
    if before - read(database):
        raise_to(database, before)

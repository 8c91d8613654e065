"""Uses a node through PyMySQL and SQLAlchemy. Arguments: its MySQL port, and the password of user app."""

import sys
from datetime import date, datetime
from decimal import Decimal

import pymysql  # type: ignore[import-untyped, unused-ignore]
import sqlalchemy as sa  # type: ignore[import-not-found, unused-ignore]

PLACED = datetime.fromisoformat("2026-03-01 10:00:00.125")
FIRST_ROW = (1, "café", Decimal("12.50"), PLACED, date(2026, 3, 1), 1, 0.25, "first")
INCOMPLETE_ROLLBACK = 1196


def use_pymysql(port: int, password: str) -> None:
    connection = pymysql.connect(host="127.0.0.1", port=port, user="app", password=password, database="shop")
    cursor = connection.cursor()
    cursor.execute("SELECT * FROM orders ORDER BY id")
    assert cursor.fetchall() == (FIRST_ROW, (2, *[None] * 7))
    connection.rollback()

    rows = [(3, "it's", PLACED), (4, "\\\n", None)]
    assert cursor.executemany("INSERT INTO orders (id, item, placed) VALUES (%s, %s, %s)", rows) == len(rows)
    try:
        connection.rollback()
    except pymysql.MySQLError as error:
        assert error.args[0] == INCOMPLETE_ROLLBACK
    else:
        raise AssertionError("ROLLBACK claimed to undo a commit")
    cursor.execute("SELECT id, item, placed FROM orders WHERE id IN %s ORDER BY id", ([3, 4],))
    assert list(cursor.fetchall()) == rows
    connection.ping()
    connection.close()


def use_sqlalchemy(port: int, password: str) -> None:
    engine = sa.create_engine(f"mysql+pymysql://app:{password}@127.0.0.1:{port}/shop")
    inspector = sa.inspect(engine)
    assert "shop" in inspector.get_schema_names()
    assert inspector.get_table_names() == ["orders"]
    assert inspector.get_view_names() == []
    assert inspector.has_table("orders")
    assert not inspector.has_table("nosuch")

    orders = sa.Table("orders", sa.MetaData(), autoload_with=engine)
    types = [str(column.type) for column in orders.columns]
    assert types == [
        "BIGINT",
        "VARCHAR(20)",
        "DECIMAL(12, 2)",
        "DATETIME",
        "DATE",
        "BOOLEAN",
        "DOUBLE",
        "TEXT",
    ], types
    assert not orders.c.id.nullable
    assert orders.c.item.comment == "what was sold"

    with engine.begin() as connection:
        connection.execute(orders.insert(), {"id": 5, "amount": Decimal("0.50")})
        assert connection.execute(orders.update().where(orders.c.item == "tea").values(paid=True)).rowcount == 1
    with engine.connect() as connection:
        assert tuple(connection.execute(orders.select().order_by(orders.c.id).limit(1)).one()) == FIRST_ROW
        assert connection.scalar(sa.select(sa.func.sum(orders.c.amount)).where(orders.c.paid)) == Decimal("13.00")


if __name__ == "__main__":
    use_pymysql(int(sys.argv[1]), sys.argv[2])
    use_sqlalchemy(int(sys.argv[1]), sys.argv[2])

import polars as pl
import pytest

from mavuno.runtime.tables import among, scan, write_table


@pytest.mark.parametrize("count", [0, 3, 20_000])
def test_rows_are_looked_up_in_order_by_few_keys_or_many(tmp_path, count):
    table = pl.DataFrame({"row": range(50_000)}, {"row": pl.UInt32})
    write_table(table, tmp_path, {"row": pl.UInt32}, shard_rows=7_000)
    wanted = table["row"].sample(count, seed=0, shuffle=True)
    keys = pl.concat([wanted, wanted.head(2), wanted.clear(1)]).cast(pl.Int64)
    assert among(scan(tmp_path), keys).collect()["row"].equals(wanted.sort())

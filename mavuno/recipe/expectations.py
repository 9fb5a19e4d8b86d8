"""What is known of each expectation from its name, without the seconds that importing takes."""

from importlib.util import find_spec
from pathlib import Path

_ROW_WISE = (
    "expect_column_values_to_",
    "expect_column_value_lengths_",
    "expect_column_pair_values_",
    "expect_multicolumn_sum_",
    "expect_multicolumn_values_to_be_equal",
    "expect_select_column_values_",
)
# Named like the row-wise ones, but the answer for one row depends on the others.
_ACROSS_ROWS = ("_unique", "_increasing", "_decreasing", "_outliers", "_of_type", "_in_type_list")
_COLUMN_ARGUMENTS = ("column", "column_A", "column_B")


def expectation_types() -> list[str]:
    """The names of the installed library's expectations."""
    spec = find_spec("great_expectations")
    core = Path(str(spec and spec.origin)).parent / "expectations" / "core"
    return sorted(module.stem for module in core.glob("expect_*.py"))


def is_row_wise(expectation: str) -> bool:
    """Whether each row passes or fails by itself, so that shards can be checked apart."""
    return expectation.startswith(_ROW_WISE) and not expectation.endswith(_ACROSS_ROWS)


def is_about_layout(expectation: str) -> bool:
    """Whether it reads the column names alone."""
    return expectation.startswith(("expect_table_column", "expect_column_to_exist"))


def columns_named(kwargs: dict[str, object]) -> list[str]:
    listed = kwargs.get("column_list")
    named = [kwargs[argument] for argument in _COLUMN_ARGUMENTS if argument in kwargs]
    return [str(column) for column in named + (listed if isinstance(listed, list) else [])]

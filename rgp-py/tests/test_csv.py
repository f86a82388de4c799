import polars as pl

import rgpy


def test_text_never_runs_as_a_formula_and_numbers_stay_numbers(tmp_path):
    frame = pl.DataFrame(
        {
            "region": pl.Series(["=1+1", "a-b", None], dtype=pl.Categorical),
            "=name": ["@x", "a;+b", "-2+3"],
            "empty": pl.Series([None] * 3, dtype=pl.String),
            "change": [-0.5, 1.0, None],
        }
    )
    rgpy.write_csv(frame, tmp_path / "out.csv")
    lines = ["region,'=name,empty,change", "'=1+1,'@x,,-0.5", "a-b,a;'+b,,1.0", ",'-2+3,,"]
    assert (tmp_path / "out.csv").read_text().splitlines() == lines

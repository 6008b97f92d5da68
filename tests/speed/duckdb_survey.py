"""Counts the broken replies of a log in DuckDB, with a regex and `json_valid`: duckdb_survey.py LOG."""

import sys

import duckdb

QUERY = r"""
select json_valid(coalesce(nullif(regexp_extract(reply, '(?s)```json\n(.*?)\n```', 1), ''), reply)) as is_valid, count(*)
from read_json(?, format = 'newline_delimited', columns = {time: 'bigint', reply: 'varchar'})
group by is_valid
"""

print(duckdb.execute(QUERY, [sys.argv[1]]).fetchall())

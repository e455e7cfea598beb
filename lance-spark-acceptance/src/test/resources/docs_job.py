"""Runs the Python examples of some pages, and compares what each prints with the page.

The quick start creates its own session. The other pages get the session of this job.
"""

import contextlib
import io
import pathlib
import re
import sys

from pyspark.sql import SparkSession

EXAMPLE = re.compile(r"```python\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)

for page in map(pathlib.Path, sys.argv[1:]):
    names = {}
    if page.name != "quick-start.md":
        names["spark"] = SparkSession.builder.getOrCreate()
    examples = EXAMPLE.findall(page.read_text(encoding="utf-8"))
    if not examples:
        sys.exit(f"{page.name} has no Python example.")
    for code, shown in examples:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(code, names)
        printed = output.getvalue()
        if printed.strip() != shown.strip():
            sys.exit(f"In {page.name},\n{code}prints\n{printed}but the page shows\n{shown}")
    print(f"{page.name} prints what it shows")

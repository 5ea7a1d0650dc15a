"""Users' files, as people really save them. No row is lost or changed without a warning."""

from nlikit.data.files.nli import as_pairs, read_pairs
from nlikit.data.files.read import read_lines, read_table
from nlikit.data.files.write import require_writable, write_table

__all__ = ["as_pairs", "read_lines", "read_pairs", "read_table", "require_writable", "write_table"]

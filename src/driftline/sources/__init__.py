"""Where recordings come from. A data source yields files."""

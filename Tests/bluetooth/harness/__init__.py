"""The rig and its fixtures, checked without nigh."""

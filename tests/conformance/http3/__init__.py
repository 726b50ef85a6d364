"""HTTP/3, through aioquic."""

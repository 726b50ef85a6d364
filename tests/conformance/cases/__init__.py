"""Tables of cases. A title names its section of RFC 9113, or of RFC 7541 after "HPACK"."""

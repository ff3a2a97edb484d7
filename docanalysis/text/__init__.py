"""Reading lines: the CRNN, CTC decoding and lexicons."""

def in_words(n):
    return n

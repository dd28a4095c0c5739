"""How cells are described, measured and reported. Workers in other environments import this too."""

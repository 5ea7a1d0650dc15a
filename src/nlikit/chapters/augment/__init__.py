"""Chapter 3: data augmentation (section 4 of the paper). `methods` has the ways; `quality` judges them."""

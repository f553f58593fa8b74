linden_folder(dense USES linden_sparse)

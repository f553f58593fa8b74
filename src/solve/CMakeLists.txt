linden_folder(solve USES linden_sparse)

linden_folder(linpack USES linden_dense)

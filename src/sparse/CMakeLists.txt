linden_folder(sparse USES linden_comm)

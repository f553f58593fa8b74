linden_folder(sampling USES linden_fem)

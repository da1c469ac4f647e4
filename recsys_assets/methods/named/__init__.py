"""The goal `lists`: the lists that the settings name, from the models that are there already."""

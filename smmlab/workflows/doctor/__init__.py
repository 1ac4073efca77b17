"""Checking the controller and the inventory, with no change to either and no word to any host."""

# The Python package needs no building. `make install` puts it beside the libraries.
INSTALLED_DATA += $(foreach file,$(wildcard python/oclap/*.py) python/oclap/py.typed, \
	$(file):lib/python3/dist-packages/$(file:python/%=%))

"""The Python interfaces of ACEAPEX and FSZ: ``from apexz.compat import aceapex, fsz``."""

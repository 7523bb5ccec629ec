# The compiler and the bundler are native programs, which read node_modules from disk.
nodeLinker: node-modules

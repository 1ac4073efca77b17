/* libsecp256k1 includes this, and uses nothing of it. */

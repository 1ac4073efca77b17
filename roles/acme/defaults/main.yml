--- # `python -m smmlab.ansible.role_files` writes this from AcmeSettings.
# The server's directory, as an https:// address. Naming it accepts the server's terms.
acme_directory: ""

# The DNS names or addresses to certify.
acme_names: []

# The e-mail address of the account.
acme_contact: ""

# The CA of the directory's own HTTPS, as a path from the lab. Empty means a public one.
acme_ca_file: ""

# The port on which the server looks for its challenge.
acme_http_port: 80

# The units that use the certificate.
acme_reload:
  - nginx

--- # `python -m smmlab.ansible.role_files` writes this from AcmeSettings.
argument_specs:
  main:
    short_description: Keep a certificate from an ACME server for the key in SMM
    options:
      acme_directory:
        type: str
        default: ""
        description: The server's directory, as an https:// address. Naming it accepts the server's terms.
      acme_names:
        type: list
        elements: str
        default: []
        description: The DNS names or addresses to certify.
      acme_contact:
        type: str
        default: ""
        description: The e-mail address of the account.
      acme_ca_file:
        type: str
        default: ""
        description: The CA of the directory's own HTTPS, as a path from the lab. Empty means a public one.
      acme_http_port:
        type: int
        default: 80
        description: The port on which the server looks for its challenge.
      acme_reload:
        type: list
        elements: str
        default:
          - nginx
        description: The units that use the certificate.

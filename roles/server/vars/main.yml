---
server_folders:
  - {path: /etc/smmlab, state: directory, mode: "0755"}
  - {path: /etc/smmlab/keys, state: directory, mode: "0700"}
  - {path: /etc/smmlab/references, state: directory, mode: "0755"}
  - {path: /etc/systemd/system/smmlab-proxy.service.d, state: directory, mode: "0755"}
  - {path: /opt/smmlab, state: directory, mode: "0755"}
  - {path: /opt/smmlab/bin, state: directory, mode: "0755"}
  - {path: /opt/smmlab/lib, state: directory, mode: "0755"}
  - {path: /srv/smmlab, state: directory, mode: "0755"}

server_templates:
  /etc/smmlab/nginx.conf: nginx.conf.j2
  /etc/smmlab/openssl.cnf: openssl.cnf.j2
  /etc/systemd/system/smmlab@.service: server.service.j2
  /etc/systemd/system/smmlab@nginx.service: nginx.service.j2
  /etc/systemd/system/smmlab-keyd@.service: keyd.service.j2
  /etc/systemd/system/smmlab-monitor.service: monitor.service.j2
  /etc/systemd/system/smmlab-signd.service: signd.service.j2
  /etc/systemd/system/smmlab-ssh-agent.service: ssh-agent.service.j2
  /etc/systemd/system/smmlab-tpm@.service: tpm.service.j2
  /etc/systemd/system/smmlab-proxy.service.d/kernel.conf: proxy.conf.j2
  /srv/smmlab/index.html: index.html.j2

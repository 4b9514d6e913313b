# build_linux.sh sets the variables. Paths start at the repository's root.
name: myhub
arch: ${ARCH}
version: ${VERSION}
section: database
maintainer: The MyHub project
description: |
  Sharding proxy for MySQL and MariaDB
  Applications connect to MyHub as if to one MySQL server. It spreads their
  tables over many servers, and their reads over replicas.
umask: 0o022

# The package does not own conf/myhub.xml, which postinstall.sh writes. So no upgrade asks about
# the edited file, and no removal renames it.
contents:
  - src: ${DIST}/myhub
    dst: /usr/bin/myhub
    expand: true
    file_info: {mode: 0o755}
  - src: packaging/myhub.service
    dst: /usr/lib/systemd/system/myhub.service
    file_info: {mode: 0o644}
  - src: packaging/myhub.init
    dst: /usr/share/myhub/myhub.init
    file_info: {mode: 0o755}
  - src: packaging/myhub.xml
    dst: /usr/share/myhub/myhub.xml
    file_info: {mode: 0o644}
  - src: docs/*.md
    dst: /usr/share/doc/myhub/
    file_info: {mode: 0o644}
  - dst: /usr/share/myhub
    type: dir
  - dst: /usr/share/doc/myhub
    type: dir

scripts:
  postinstall: packaging/postinstall.sh
  preremove: packaging/preremove.sh
  postremove: packaging/postremove.sh

overrides:
  deb:
    depends: [passwd]
  rpm:
    # The packages of useradd, setpriv and service have other names in other distributions.
    recommends: [shadow-utils, util-linux, initscripts-service]

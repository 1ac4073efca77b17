#!/bin/sh
# ssh runs this with its question. Any other question, as about a new host key, gets no answer.
case $1 in
*"${SMMLAB_SSH_PROMPT:?}"*) printf '%s\n' "${SMMLAB_SSH_PASSWORD:?}" ;;
*) exit 1 ;;
esac

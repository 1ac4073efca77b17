---
namespace: smmlab
name: lab
version: 0.1.0
description: A lab that keeps a TLS key in System Management Mode and measures what that costs
readme: README.md
authors: [The smmlab authors]
license: [MIT]
tags: [security, linux]

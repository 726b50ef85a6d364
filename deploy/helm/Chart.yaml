apiVersion: v2
name: carom
description: A redirect engine and link shortener
type: application
version: 0.1.0
appVersion: "0.1.0"

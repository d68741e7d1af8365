apiVersion: v2
name: handrail
description: A Handrail hub, and pools of workers that run isolated desktops for AI agents
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.25.0-0"

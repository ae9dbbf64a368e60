"""What outlives a chat: the Project, its sessions, and the services that front ends call."""

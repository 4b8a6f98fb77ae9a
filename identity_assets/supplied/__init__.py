"""The small tables that users supply beside the export: the CRM, ad spend and channel rules."""

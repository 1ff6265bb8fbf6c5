"""A marker's spots side by side."""

from fastapi import APIRouter

routes = APIRouter()

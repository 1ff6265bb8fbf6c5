"""Correcting a slide's grid."""

from fastapi import APIRouter

routes = APIRouter()

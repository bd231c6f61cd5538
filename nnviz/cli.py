import sys
def main():
    from nnviz.kernel.source import compiler
    compiler.main(*sys.argv[2:])
